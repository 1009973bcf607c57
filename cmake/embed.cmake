# Writes the file INPUT to OUTPUT as C source for a terminated string called NAME.
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," numbers "${digits}")
file(WRITE "${OUTPUT}" "const char ${NAME}[] = {${numbers}0};\n")
