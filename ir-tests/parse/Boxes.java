// Boxing as javac writes it.
class Boxes {
    static Object kept;

    //> method Boxes::throughABox
    //> warmup 1000
    //> after gvn: Call(java.lang.Integer::valueOf) = 1
    //> after eliminate_macro_nodes: Call = 0
    //> run 41 => 42
    static int throughABox(int x) {
        Integer box = x;
        return box + 1;
    }

    //> method Boxes::isShared
    //> warmup 1
    //> warmup 1000
    //> after expand_macro_nodes: Call = 0
    //> run -129 => 0
    //> run -128 => 1
    //> run 127 => 1
    //> run 128 => 0
    static boolean isShared(int x) {
        Integer a = x;
        Integer b = x;
        return a == b;
    }

    //> method Boxes::boxesInALoop
    //> warmup 1000
    //> after place_polls: Call(java.lang.Integer::valueOf) = 1, Poll = 1
    //> run -1 => 1
    static Object boxesInALoop(int x) {
        for (; x != 0; x >>>= 1) {
            kept = x;
        }
        return kept;
    }
}
