ingot_library(IngotText SOURCES Glob.cpp Json.cpp JsonParser.cpp Suggestions.cpp Text.cpp)
