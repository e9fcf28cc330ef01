# Times the `Families` of the calling script's java/ folder on Seaway and on C2. The argument is a pattern.
source "$(dirname "${BASH_SOURCE[0]}")/../hotspot/common.sh"

"$jdk/bin/javac" --add-modules jdk.incubator.vector -d "$work" "$here"/../turns/*.java "$(dirname "$0")"/java/*.java \
    2>"$work/messages" || fail "$(<"$work/messages")"
"$jdk/bin/java" -XX:TieredStopAtLevel=1 -cp "$work" Compare "$seaway" "${1:-}"
