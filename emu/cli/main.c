#include "cli/commands.h"
#include "cli/companion.h"

static const struct command verify_command = {
    .name = "verify",
    .summary = "compare a kernel's oracle, emulator and GPU results, tile by tile",
    .takes_any_options = true,
    .run = hand_over_to_verify,
};

static const struct command bench_command = {
    .name = "bench",
    .summary = "time the kernels on the GPU, beside cuBLAS and cuDNN",
    .takes_any_options = true,
    .run = hand_over_to_verify,
};

static const struct command sweep_command = {
    .name = "sweep",
    .summary = "run random instructions in the emulator and on the GPU, and compare the bits",
    .takes_any_options = true,
    .run = hand_over_to_verify,
};

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &run_command,    &replay_command, &reduce_command,  &diff_command,  &synclog_command, &verify_command,
        &report_command, &bench_command,  &explain_command, &sweep_command, &layout_command,  &decode_command,
        &encode_command, &dot_command,    &support_command, NULL,
    };
    return cli_main(commands, argc, argv);
}
