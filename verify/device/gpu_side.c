#include "verify/device/gpu_side.h"

#include "verify/device/device.h"

enum { DEFAULT_SECONDS = 60, MOST_SECONDS = 1000000 };

tcemu_status gpu_side_require(const struct cli *cli)
{
    if (cli_value(cli, "gpu-runner"))
        return TCEMU_OK;
    struct device *gpu;
    tcemu_status status = device_open_gpu_of(ARCH_COUNT, cli->findings, &gpu);
    device_close(gpu);
    return status;
}

tcemu_status gpu_side_timeout(struct cli *cli, uint64_t *seconds)
{
    *seconds = DEFAULT_SECONDS;
    return cli_number(cli, "gpu-timeout", 0, MOST_SECONDS, seconds);
}

void gpu_side_put_runner(struct text *script, const struct cli *cli)
{
    const char *runner = cli_value(cli, "gpu-runner");
    text_printf(script, "%s ", runner ? runner : "exec");
}

void gpu_side_put_script(struct text *script, const struct cli *cli)
{
    gpu_side_put_runner(script, cli);
    text_puts(script, "\"$@\"");
}
