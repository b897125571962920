# examples/drop-in, under programs that are not changed at all.
. "$(dirname "$0")/../common.sh"
example=$root/examples/drop-in

WZC=wzc "$example/build" lib
sandboxed() { LD_LIBRARY_PATH=$PWD/lib WZC_SHIM_LOG=${log-1} "$@"; }
# same COMMAND...: it prints the same, and ends in the same way, with either library.
same() { "$@" > usual 2>&1 || echo $? >> usual; diff usual <(sandboxed "$@" 2>&1 || echo $?); }

[ "$(wc -l < "$example/zlib.rules")" -lt 100 ]
symbols() { nm -D --defined-only "$1" | awk '$2 == "T" { print $3 }'; }
diff <(symbols lib/libz.so.1) <(symbols "$(cc -print-file-name=libz.so.1)" | grep -v ^gz)
# Security updates add the optional functions, and the guest may be older or newer than the installed library.
sed -n '/^optional/,/(/p' "$example/expat.rules" | grep -o 'XML_\w*' > may-differ
diff <(symbols lib/libexpat.so.1 | grep -vxFf may-differ) \
  <(symbols "$(cc -print-file-name=libexpat.so.1)" | grep -v ^XML_Mem | grep -vxFf may-differ)

gcc -O1 "${flags[@]}" "$here/client.c" -lz -pthread -o client
says 0 "$PWD/lib/libz.so.1" sandboxed ldd client
diff <(./client) <(sandboxed ./client 2> /dev/null)

export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
git init -q first
cp -r "$root/docs" "$SDK/lib/libwzc.a" first
sandboxed git -C first add .
sandboxed git -C first commit -qm first
sandboxed git clone -q --no-local first second
sandboxed git -C second repack -qadF --threads=4
sandboxed git -C second fsck --strict
git -C second fsck --strict
diff -r -x .git first second
cmp <(git -C second archive --format=tar HEAD) <(sandboxed git -C second archive --format=tar.gz HEAD | gunzip)

xmlwf=$("$root/scripts/fetch" xmlwf)/bin/xmlwf
cp "$here"/*.xml "$here/shelf.dtd" .
head -c 500 document.xml > cut.xml
echo '<?xml version="1.0" encoding="unknown"?><a/>' > unknown.xml
mkdir written
with_output() { "$xmlwf" -d written "$@" && cat written/document.xml; }
for options in -c -m -n -N "-m -x" "-n -x -p" "-s -x" "-r -x" "-w -x"; do
  same with_output $options document.xml
done
[ "$WZC_GUEST" != x86-64 ] || same with_output -a 2 -b 1 -x document.xml
same "$xmlwf" -k -w cut.xml unknown.xml chapter.xml
says 0 "from another file" sandboxed with_output -x document.xml
