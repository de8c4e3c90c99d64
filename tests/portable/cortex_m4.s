@ Starts a Cortex-M4: the vector table, and turning its floating-point unit on.
        .syntax unified
        .thumb

        .section .vectors, "a"
        .word 0x20010000        @ the stack, until the C library sets its own
        .word reset

        .text
        .thumb_func
reset:  ldr r0, =0xE000ED88     @ CPACR
        ldr r1, =0x00F00000
        str r1, [r0]
        dsb
        isb
        b _start
