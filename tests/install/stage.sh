# shellcheck shell=bash source=tests/support/script.sh
# Installs under DESTDIR, uses what was installed, and uninstalls it.
. "$TCEMU_SOURCE/tests/support/script.sh"

stage=$scratch/stage
prefix=$stage/opt/tcemu

# In the default layout, whatever configure was told.
make_in_stage() {
    expect 0 env -u MAKEFLAGS make -C "$TCEMU_BUILD" "$1" DESTDIR="$stage" prefix=/opt/tcemu exec_prefix=/opt/tcemu \
        bindir=/opt/tcemu/bin libdir=/opt/tcemu/lib libexecdir=/opt/tcemu/libexec includedir=/opt/tcemu/include \
        datadir=/opt/tcemu/share docdir=/opt/tcemu/share/doc/tcemu mandir=/opt/tcemu/share/man
}

make_in_stage install
sed -i "s|^libdir=.*|libdir=$prefix/lib|; s|^includedir=.*|includedir=$prefix/include|" "$prefix"/lib/pkgconfig/*.pc
bash "$TCEMU_SOURCE/tests/install/use.sh" "$prefix"

make_in_stage uninstall
left=$(find "$prefix" -mindepth 1 ! -type d -o -name 'tcemu*' ! -path "$prefix")
[[ -z $left ]] || fail "make uninstall leaves $left"
