# What the scripts here share: $seaway, $jdk, a scratch folder $work, and a check of the statistics.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
seaway=${SEAWAY:-$here/../../target/release/seaway}

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

command -v "$seaway" >/dev/null || fail "$seaway is missing: run 'cargo build --release', or set SEAWAY"
jdk=$("$seaway" env | sed -n 's/^# jdk  *\(.*\) (25[^ ]*)$/\1/p')
[[ $jdk ]] || fail "no JDK 25 found: set JAVA_HOME to one"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs `java` with these arguments on Seaway. Fails if that fails, or if Seaway compiled nothing or bailed out.
on_seaway() {
    "$seaway" --jdk "$jdk" --stats "$work/stats.json" java "$@" || return
    python3 - "$work/stats.json" <<'PYTHON'
import json, pathlib, sys

statistics = json.loads(pathlib.Path(sys.argv[1]).read_bytes())
for bailout in statistics["bailouts"]:
    print("bailed out of {method}: {reason}".format(**bailout))
print(f"{statistics['compiled']} compilations, {len(statistics['bailouts'])} bail-outs")
sys.exit(statistics["compiled"] == 0 or len(statistics["bailouts"]) > 0)
PYTHON
}

# Sets $javac to the arguments of `java` that compile this package of java.base.
prepare_javac() {
    [[ -f $jdk/lib/src.zip ]] || fail "the JDK in $jdk has no lib/src.zip"
    local folder=java.base/${1//.//}
    (cd "$work" && "$jdk/bin/jar" --extract --file "$jdk/lib/src.zip" "$folder/")
    [[ -d $work/$folder ]] || fail "java.base has no package $1"
    javac=(--module jdk.compiler/com.sun.tools.javac.Main -nowarn -Xlint:none -XDsuppressNotes -implicit:none
        --patch-module "java.base=$work/java.base" "$work/$folder"/*.java)
}
