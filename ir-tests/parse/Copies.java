// Every array is an instance of Object, but that does not make an Object an array.
class Copies {
    static int[] source = new int[1];

    //> method Copies::intoObject
    //> run => trap intrinsic then throw java.lang.ArrayStoreException
    static void intoObject() {
        System.arraycopy(source, 0, new Object(), 0, 0);
    }
}
