#!/bin/bash
# Cuts a record of the whole sweep down to what make check replays. Usage: slice.sh RECORD
set -euo pipefail

# take PART EVERY CASES
take() {
    tcemu sweep "$1" --every "$2" --cases "$3" --against "$record" --no-compare --save /dev/stdout | sed '1,3d;$d'
}

record=$1
head -n 3 "$record"
take wgmma 5 4
take mma.sync 1 3
take wmma 3 2
take tma 2 3
take im2col 1 6
take bulk 1 2
take tensormap 1 4
take encoder 1 12
take warp 1 4
take atomic 1 1
take mbarrier 1 8
take scalar 97 1
take approx 3 1
take video 3 1
echo end
