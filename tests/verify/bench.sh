#!/bin/bash
# tcemu bench, with the emulator or a script where the GPU would be.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

expect 2 tcemu bench --rounds 0
has stderr --rounds
need_cuda

CUDA_VISIBLE_DEVICES='' expect 77 tcemu bench
has stderr 'a GPU is required'

# It answers with the file `timings`, and keeps the request.
cat >card <<'END'
#!/bin/bash
[[ $2 == device ]] && exec echo 'Test card'
echo "${*:2}" >request
cat timings
END
chmod +x card
two_shapes=(tcemu bench --gpu-runner ./card 'gemm_s8*' --shape 1000 --shape 500x1000x1000 --batch 2)

printf '%s\n' '1e-5 cuBLAS 2e-5 0' '1e-5 cuBLAS 8e-5 0.001' >timings
expect 0 "${two_shapes[@]}"
tr -s ' ' <stdout >table
has table 'GPU: Test card' '2*1000x1000x1000 10.0 400.0 cuBLAS 200.0 2.000' '200.0 cuBLAS 25.0 8.000' \
    'geometric mean 4.000'
has request 'time 31 60 gemm_s8_s32_128x256_2x1 1000 1000 1000 2 gemm_s8_s32_128x256_2x1 500 1000 1000 2'

# No ratio, and so no mean, without a baseline or with one that computed something else.
printf '%s\n' '1e-5 cuBLAS 2e-5 0' 1e-5 >timings
expect 0 "${two_shapes[@]}"
has stdout none
lacks stdout mean
for difference in 1.4 nan; do
    printf '%s\n' '1e-5 cuBLAS 2e-5 0' "1e-5 cuBLAS 2e-5 $difference" >timings
    expect 1 "${two_shapes[@]}"
    has stdout DIFFER
    lacks stdout mean
done

echo 1e-5 >timings
expect 1 "${two_shapes[@]}"
has stderr 'the timings end before gemm_s8_s32_128x256_2x1, 2*500x1000x1000'
echo fast >timings
expect 1 "${two_shapes[@]}"
has stderr 'is no timing'

printf '%s\n' 1 1 >timings
expect 0 tcemu bench --gpu-runner ./card swiglu_bf16_bf16_128x256
has stdout 4096x28672x4096 8192x22016x4096

# The real program. Empty files hide cuBLAS and cuDNN, which the emulator cannot run.
mkdir hidden
touch hidden/libcublas.so.{12,13} hidden/libcudnn.so.9
LD_LIBRARY_PATH=$PWD/hidden expect 0 tcemu bench --gpu-runner 'tcemu run --arch sm_90a --' --rounds 1 --shape 5x3x7 \
    'gemm_f16*_cr' 'swiglu_bf16*'
has stdout 5x3x7 5x64x7 none
has stderr 'no baseline'

if has_sm100; then
    LD_LIBRARY_PATH=$PWD/hidden expect 0 tcemu bench --gpu-runner 'tcemu run --werror --arch sm_100a --' --rounds 1 \
        --shape 5x3x7 --batch 2 'gemm_*fp[48]_f32*' 'gemm_u8*' 'swiglu_e4m3*' attention_f16_f16_h64_sm100
    has stdout '2*5x3x7' '2*5x3x8 causal'
    has stderr 'cuBLAS lacks its types'
fi
