ingot_library(IngotText SOURCES Json.cpp JsonParser.cpp Suggestions.cpp Text.cpp)
