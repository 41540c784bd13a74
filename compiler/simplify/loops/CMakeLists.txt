ingot_passes(Loop)
