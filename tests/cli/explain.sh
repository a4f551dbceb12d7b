# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# The manual lists the same ids as the command, in the same words.
expect 0 tcemu explain
sed -E 's/^(\S+) +\S+ +/\1 /' stdout >listed
# shellcheck disable=SC2016 # the backquotes are Markdown
sed -nE '/^## The ids/,$s/^\| `([a-z-]+)` \|(.*\|)? ([^|]+) \|$/\1 \3/p' "$TCEMU_SOURCE/docs/findings.md" |
    sed -E 's/ +/ /g' >documented
diff listed documented || fail "docs/findings.md and tcemu explain differ"

expect 0 tcemu explain '[Missing_Proxy_Fence]'
has stdout 'missing-proxy-fence (error): ' 'On a GPU' 'fence.proxy.async' '--suppress missing-proxy-fence'
expect 0 tcemu explain deadlock
lacks stdout --suppress
expect 0 tcemu explain implied-lane
has stdout --pedantic
expect 2 tcemu explain dedlock
has stderr "did you mean \`deadlock\`?"
expect 2 tcemu explain swizzle
has stderr "there is \`swizzle-mismatch\`"
