/* Includes the files that Embedded.h offers. The assembler finds them through -I. */

/* Lays down one EmbeddedFile, and its name and content elsewhere. */
.macro embed name
  .pushsection .rodata
1:
  .asciz "\name"
  .balign 64
2:
  .incbin "\name"
3:
  .popsection
  .quad 1b, 2b, 3b - 2b
.endm

.section .data.rel.ro, "aw"
.balign 8

.globl ingot_embedded_api_header
ingot_embedded_api_header:
  embed "runtime/Api.h"

.globl ingot_embedded_link_inputs
ingot_embedded_link_inputs:
  embed "runtime.o"
  embed "builtins.a"
  embed "libc.so"
  embed "libm.so"
  embed "loader.so"
  .quad 0, 0, 0

.section .note.GNU-stack, "", %progbits
