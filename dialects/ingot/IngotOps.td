// All ops of the `ingot` dialect. A module holds variables, resources and entries (see Entry.h).

include "dialects/ingot/ControlFlowOps.td"
include "dialects/ingot/ElementwiseOps.td"
include "dialects/ingot/GradientOps.td"
include "dialects/ingot/MovementOps.td"
include "dialects/ingot/ReductionOps.td"
include "dialects/ingot/StateOps.td"
