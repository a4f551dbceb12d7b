# shellcheck shell=bash
# cells TITLE LAYOUT...: prints "ROW COLUMN LABEL" for each cell that is not empty in the grid whose title starts so.
cells() {
    local title=$1
    shift
    tcemu layout --all "$@" | awk -v title="$title" '
        !left && (left = index("   " $0, "   " title)) {
            width = match(substr($0, left), /   +/) ? RSTART + RLENGTH - 1 : 9999
            next
        }
        !left || done { next }
        /^$/ { done = 1 }
        { $0 = substr($0, left, width); gsub(/\|/, "") }
        /^-/ { next }
        !columns { columns = split($0, heading); next }
        { for (i = 2; i <= NF; i++) if ($i != ".") print $1, heading[i], $i }'
}
