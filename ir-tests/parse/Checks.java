// Failed checks trap at first, and unloaded classes are never loaded by the compiler.
class Checks {
    //> method Checks::divide
    //> run 7, -2 => -3
    //> run -2147483648, -1 => -2147483648
    //> run 1, 0 => trap zero_check then throw java.lang.ArithmeticException
    static int divide(int x, int y) {
        return x / y;
    }

    //> method Checks::callOnNull
    //> after gvn: Return = 0
    //> run => trap null_check then throw java.lang.NullPointerException
    static int callOnNull() {
        String text = true ? null : "abc";
        return text.length();
    }

    static class Lazy {
        int value = 5;
    }

    //> method Checks::makeLazy
    //> run 0 => -1
    //> run 1 => trap unloaded then 5
    //> run 1 => 5
    static int makeLazy(boolean wanted) {
        return wanted ? new Lazy().value : -1;
    }

    //> method Checks::pruned
    //> warmup 3
    //> after gvn: If = 0, Mul = 0, Guard(unreached) = 1
    //> run 4 => 5
    //> run -4 => trap unreached then 16
    static int pruned(int x) {
        return x < 0 ? x * x : x + 1;
    }
}
