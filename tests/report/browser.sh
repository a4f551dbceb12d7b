# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
browser=$(type -P chromium chromium-browser google-chrome | head -n 1) || true
[[ -n $browser && $browser != /snap/* ]] || skip "needs Chromium"

# Two bits are flipped on the GPU's side. Then the kernel, like the trace, gets a name that is markup.
PATH=$TCEMU_SOURCE/tests/verify:$PATH
cat >two-flips <<'END'
#!/bin/bash
mkdir -p inner
exec flip-bit 3 133 env -C inner flip-bit 130 260 tcemu run --arch sm_90a -- "$@"
END
chmod +x two-flips
expect 1 tcemu verify gemm_bf16_f32_128x128 --gpu-runner ./two-flips --shape 140x270x64 --data random --json verify.json
sed -i 's|gemm_bf16_f32_128x128|<b>\\"k\\"\&amp;</b>|g' verify.json
trace='<img src=x onerror=alert(1)>.trace'
cp "$TCEMU_SOURCE/traces/bugs/wrong-sbo.trace" "$trace"
expect 1 tcemu replay "$trace" --json replay.json --html replay.html
has replay.html '<svg' 'FAILED'
expect 1 tcemu report verify.json replay.json --html report.html

cp "$TCEMU_SOURCE/tests/report/probe.html" .
HOME=$scratch expect 0 timeout 120 "$browser" --headless --no-sandbox --disable-gpu --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$scratch/profile" --allow-file-access-from-files \
    --virtual-time-budget=20000 --dump-dom "file://$PWD/probe.html"
sed -n '/<pre id="seen">/,/<\/pre>/{s/.*"seen">//; s/<\/pre>.*//; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g; /./p}' stdout >seen
diff - seen <<END || fail "the page is not as it should be"
heading: FAILED: 0 of 1 case passed, 1 failed.
kernel: <b>"k"&amp;</b>
finding: $trace:23:5: error: B is read with SBO 1024, but was written for 256 [stride-mismatch]
made from names: 0
loaded: 0
too wide: false
wrong in the layout: 0x500
map: .x.,..x
1 open: Tile (0,1), rows 0-127, columns 128-255: 1 of 16384 elements; red: 3,5; listed: [3][133]
1 open: Tile (1,2), rows 128-139, columns 256-269: 1 of 168 elements; red: 2,4; listed: [130][260]
1 open: Tile (0,1), rows 0-127, columns 128-255: 1 of 16384 elements; red: 3,5; listed: [3][133]
done
END
