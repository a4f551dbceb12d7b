#!/bin/bash
# Whatever goes wrong on either side, verify fails and says where.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

PATH=$TCEMU_SOURCE/tests/verify:$PATH
emulator='tcemu run --arch sm_90a --'
one_case=(gemm_bf16_f32_128x128 --shape 140x270x64 --data random)

# One bit on the GPU's side, too small for the oracle to mind.
expect 1 tcemu verify "${one_case[@]}" --gpu-runner "flip-bit 130 260 $emulator" --json report.json
has stdout '6 tiles within bound' '1 of 6 tiles DIFFER' 'FAILED: 0 of 1 case passed, 1 failed.'
has stderr 'the GPU and the emulator differ in 1 of 6 tiles' '[mismatch]' 'the oracle allows both' \
    'tile (1,2): 1 of 168 elements, first D[130][260]: GPU 0x'
read -r gpu_bits emulator_bits < <(grep -oE '0x[0-9a-f]{8}' stderr | xargs)
(((gpu_bits ^ emulator_bits) == 1)) || fail "the values shown do not differ in the flipped bit"
tr -d ' \n' <report.json >compact.json
has compact.json '"gpu_vs_emulator":[{"tile":[1,2],"count":1,"first":[130,260],' '"gpu":{"bits":"'"$gpu_bits" \
    '"id":"mismatch"' '"status":1'

# One bit on the emulator's side.
cat >flips-in-emulator <<'END'
#!/bin/bash
[[ -n $ON_GPU ]] && exec tcemu-catalogue "$@"
exec flip-bit 3 128 tcemu-catalogue "$@"
END
chmod +x flips-in-emulator
expect 1 tcemu verify "${one_case[@]}" --program ./flips-in-emulator --gpu-runner "ON_GPU=1 $emulator"
has stderr 'differ in 1 of 6 tiles' 'tile (0,1): 1 of 16384 elements, first D[3][128]'

# On integers the oracle sees it alone.
expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 4x130x64 --data integers --program ./flips-in-emulator --no-gpu
has stderr "the oracle rejects the emulator's result in 1 of 2 tiles" 'tile (0,1): 1 of 8 elements'

# A sample of two has the first tile and the last, and sees a fault only there.
expect 0 tcemu verify "${one_case[@]}" --sample 2 --gpu-runner "flip-bit 3 128 $emulator" --json report.json
has stdout 'Passed 1 case: 2 tiles, 16552 elements' 'only a sample of the 6 tiles'
tr -d ' \n' <report.json >compact.json
has compact.json '"sample":[[0,0],[1,2]]'
expect 0 tcemu report report.json
has stdout 'only a sample in 1 case'
expect 1 tcemu verify "${one_case[@]}" --sample 2 --gpu-runner "flip-bit 130 260 $emulator"
has stderr 'differ in 1 of 2 tiles' '1 ulp apart; only the last places differ'
expect 0 tcemu verify 'swiglu_bf16*' 'attention_bf16_bf16_h64' --shape 600x1100x64 --data random --sample 2 --no-gpu --arch sm_90a

# Writes beside, above and below D.
for place in '1 3' '-1 0' '5 2'; do
    expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 5x3x7 --data random --gpu-runner "flip-bit $place $emulator"
    has stdout 'WROTE outside D'
    has stderr "the GPU wrote 1 element of the padding around D, first at D[${place/ /][}]"
done

# Both sides drop the same K step, so only the oracle can object.
faulty=(--program "$TCEMU_BUILD/tests/verify/faulty-catalogue" --gpu-runner "$emulator")
expect 1 tcemu verify "${faulty[@]}" 'drops*' --shape 8x130x2048
[[ $(grep -c '2 of 2 tiles WRONG .* 2 tiles identical' stdout) == 4 ]] || fail "a dropped step went unseen"
has stderr 'drops_a_step_bf16, 8x130x2048, integers' 'drops_a_step_f32, 8x130x2048, random' \
    'the GPU gives the same bits, so the fault is in the kernel'
expect 1 tcemu verify "${faulty[@]}" drops_a_step_f32 --shape 8x700x256 --data random --sample 2
has stderr "rejects the emulator's result in 2 of 2 tiles" 'tile (0,5): '
expect 0 tcemu verify "${faulty[@]}" 'drops*' --shape 8x8x80 --data random

# So too for every other type and for both outputs of SwiGLU, on each kind of data.
expect 1 tcemu verify "${faulty[@]}" 'short*' --shape 8x64x256 --no-gpu
[[ $(grep -c '1 of 1 tiles WRONG' stdout) == 14 ]] || fail "a dropped step went unseen"
expect 0 tcemu verify "${faulty[@]}" 'short*' --shape 8x64x24 --data random --no-gpu

# The emulator's findings keep their status, and such a kernel stays off the GPU.
expect 1 tcemu verify "${faulty[@]}" deadlocks --shape 8x8x200 --json report.json
has stdout 'STOPPED' 'not run' '1 failed, 1 skipped'
has stderr '[deadlock]'
has report.json '"id": "deadlock"'
expect 3 tcemu verify "${faulty[@]}" uses_a_surface --shape 8 --data random
has stdout 'NOT MODELLED' 'NO VERDICT: 0 of 1 case passed'
has stderr '[not-modelled]'
expect 1 tcemu verify "${faulty[@]}" uses_a_surface drops_a_step_f32 --shape 8 --shape 8x8x96 --data random
has stdout '1 of 4 cases passed, 1 failed, 1 could not be judged, 1 skipped'

# A GPU side that fails, or cuts its output short.
cat >broken-gpu <<'END'
#!/bin/bash
[[ $3 == device ]] && exec echo 'Test card'
[[ $1 == short ]] && exec printf 1234
echo 'an illegal instruction was encountered' >&2
exit 1
END
chmod +x broken-gpu
expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 8 --gpu-runner './broken-gpu fails'
has stdout 'GPU: Test card' 'STOPPED'
has stderr 'failed on the GPU' 'an illegal instruction' '[gpu-error]'
expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 8 --gpu-runner './broken-gpu short'
has stderr 'gave 4 bytes of output on the GPU'
