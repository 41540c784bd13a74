# Writes the text of FILE to FILE.inc as a C++ string literal.
file(READ ${FILE} text)
file(WRITE ${FILE}.inc "R\"ptx(${text})ptx\"\n")
