// What a later cast says of an array's elements does not hold at an earlier store.
class Covariance {
    static class Base {}

    static class Named extends Base {
        Object name = "name";
    }

    static class Counted extends Base {
        long count = -1;
    }

    static int classify(Base[] array, Object value, boolean holdsNamed) {
        ((Object[]) array)[0] = value;
        if (holdsNamed) {
            return ((Named[]) array)[0].name == null ? 1 : 2;
        }
        return array[0] instanceof Named ? 3 : 4;
    }

    //> method Covariance::repeated
    //> run 100 => trap uninitialized then 600
    static int repeated(int times) {
        int sum = 0;
        for (int i = 0; i < times; i++) {
            sum += classify(new Named[1], new Named(), true) + classify(new Base[1], new Counted(), false);
        }
        return sum;
    }
}
