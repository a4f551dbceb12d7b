#include "verify/commands.h"

#pragma weak verify_command
#pragma weak sweep_command
#pragma weak gpu_replay_command

int main(int argc, char **argv)
{
    const struct command *all[] = {&verify_command, &sweep_command, &gpu_replay_command}, *commands[4] = {0};
    for (size_t i = 0, count = 0; i < ARRAY_SIZE(all); i++)
        if (all[i])
            commands[count++] = all[i];
    return cli_main(commands, argc, argv);
}
