/* What passes between `tcemu verify` and the shim in the processes below it. Both come from one build. */
#pragma once

/* The environment has the options, each in a variable of its own. Paths are absolute. */
#define FOLDER_VARIABLE "TCEMU_CAPTURE_FOLDER"
#define KERNEL_VARIABLE "TCEMU_CAPTURE_KERNEL"
#define FIRST_VARIABLE "TCEMU_CAPTURE_FIRST"
#define LAST_VARIABLE "TCEMU_CAPTURE_LAST"
#define RUNS_VARIABLE "TCEMU_CAPTURE_RUNS"
#define SECONDS_VARIABLE "TCEMU_CAPTURE_SECONDS"
#define PTX_VARIABLE "TCEMU_CAPTURE_PTX"

/* If set, launches are clocked in place of being captured. Each is run that many times, and its file is JSON.
 */
#define ROUNDS_VARIABLE "TCEMU_CAPTURE_ROUNDS"

/* Names the tally: a file to which each launch of each process appends a byte, and so gets its number. A
 * launch is marked before its capture is written, so one that goes missing is noticed. */
#define TALLY_VARIABLE "TCEMU_CAPTURE_TALLY"

enum { TALLY_PASSED_OVER = '-', TALLY_CHOSEN = '+' };

/* The name under which the shim asks for the real driver. local.am has it too. */
#define DRIVER_ALIAS "tcemu-driver.so"
