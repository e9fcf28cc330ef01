class Sums {
    //> method Sums::add
    //> passes gvn, merge_bit_sums
    //> after merge_bit_sums: And = before - 1, no Or
    //> run 6L, -3L => 3L
    static long add(long x, long y) {
        return (x | y) + (x & y);
    }
}
