#include "cli/commands.h"
#include "cli/companion.h"

static const struct command verify_command = {
    .name = "verify",
    .summary = "compare a kernel's oracle, emulator and GPU results, tile by tile",
    .takes_any_options = true,
    .run = hand_over_to_verify,
};

static const struct command sweep_command = {
    .name = "sweep",
    .summary = "run random instructions in the emulator and on the GPU, and compare the bits",
    .takes_any_options = true,
    .run = hand_over_to_verify,
};

#pragma weak run_command
#pragma weak replay_command
#pragma weak dot_command

int main(int argc, char **argv)
{
    const struct command *all[] = {&run_command,    &replay_command, &verify_command, &sweep_command,
                                   &decode_command, &encode_command, &dot_command};
    const struct command *commands[8] = {0};
    for (size_t i = 0, count = 0; i < ARRAY_SIZE(all); i++)
        if (all[i])
            commands[count++] = all[i];
    return cli_main(commands, argc, argv);
}
