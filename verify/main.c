#include "verify/commands.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {&verify_command, &bench_command, &sweep_command,
                                                     &gpu_replay_command, NULL};
    return cli_main(commands, argc, argv);
}
