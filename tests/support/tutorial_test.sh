# shellcheck shell=bash source=tests/support/script.sh
# The runner of tutorials passes a true one, and fails each way of being wrong.
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"

cat >true.md <<'END'
```text file=list
one [1]
two *
three
```
```diff apply
--- a/list
+++ b/list
@@ -2,2 +2,2 @@
 two *
-three
+four
```
```console
$ name=list
$ cat \
    $name
one [...]
...
four
$ cat <<EOF
$name
EOF
list
$ sed 's/^/(tcemu) /'
(tcemu) step
```
Prose.
```console
(tcemu) quit
```
```console status=1
$ grep -c five list
0
```
```console skip
$ false
```
END

follow() (run_tutorial "$1")

expect 0 follow true.md
for mistake in 's/^four/five/' '/^\.\.\.$/d' 's/^one \[\.\.\./& /' '/^0$/d' 's/^list$/&\nmore/' 's/ status=1//' 's/ skip//' \
    's/^-three/-six/' 's/console/text/'; do
    sed "$mistake" true.md >false.md
    expect 1 follow false.md
    has stdout 'FAILED' false.md
done
