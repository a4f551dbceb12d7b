/* What passes between `tcemu run` and the stand-ins in the processes below it. Both come from one build. */
#pragma once

/* TCEMU_OPTION_MAX_STEPS holds the value of the option max-steps. TCEMU_OPTION_SUPPRESS has a line for each
 * suppression. */
#define OPTION_VARIABLE_PREFIX "TCEMU_OPTION_"

/* Names the journal: a file to which each process appends a record as soon as it has a launch or a finding to
 * tell of, so that a crash loses nothing. A record is a JSON report, then a NUL. One that cannot
 * append marks the journal with S_IXUSR, which takes no room on the disk. One that may yet append holds a
 * shared flock on it, and so is waited for if it outlives the program. */
#define JOURNAL_VARIABLE "TCEMU_JOURNAL"

/* With --launches, each launch appends a byte to the file whose name is the journal's and this, and so learns
 * its number. */
#define TALLY_SUFFIX ".tally"

/* When this is set, findings go to the journal alone. */
#define QUIET_VARIABLE "TCEMU_QUIET"
