# Usage: awk -f .ci/includes.awk emu/local.am verify/local.am SOURCE...
# A folder includes headers only from itself and from the folders that those two files list before it. The kernel
# library comes between the two lists, but is usable by itself, and so includes nothing from emu.

# Two levels, such as "emu/ptx", or one for a file that lies directly in a top folder.
function folder_of(path,    parts) {
    return split(path, parts, "/") > 2 ? parts[1] "/" parts[2] : parts[1]
}

function add_folders(list,    names, count, i) {
    count = split(list, names)
    for (i = 1; i <= count; i++)
        rank[names[i]] = ++folders
}

function complain(message) {
    print FILENAME ":" FNR ": error: " message
    status = 1
}

FILENAME ~ /local\.am$/ {
    if (FILENAME ~ /^verify/ && FNR == 1)
        add_folders("kernels kernels/common kernels/sm90 kernels/sm100 verify")
    if ($1 == "include")
        add_folders(folder_of($2))
    next
}

/^ *# *include *"/ {
    split($0, quoted, "\"")
    header = quoted[2]
    if (header !~ /\//)
        next # generated, or beside its source
    from = folder_of(FILENAME)
    to = folder_of(header ~ /^(emu|kernels|verify|tests)\// ? header : "emu/" header)

    # The library's entry points lie beside its public header, over the host code that its kernels share.
    if (from == "kernels" && to == "kernels/common")
        next
    if (!(from in rank) || !(to in rank))
        complain((from in rank ? to : from) " is not in the order of folders")
    else if (rank[to] > rank[from])
        complain(from " includes " header ", but " to " comes after it")
    else if (from ~ /^kernels/ && to !~ /^kernels/)
        complain("the kernel library includes " header)
}

END {
    exit status
}
