/** Edge values of each kind of operand. */
final class Samples {
    private Samples() {}

    static Object[] named(String name) {
        return switch (name) {
            case "boolean", "Boolean" -> of(false, true);
            case "byte", "Byte" -> of((byte) -128, (byte) -1, (byte) 0, (byte) 1, (byte) 127);
            case "short", "Short" -> of((short) -32768, (short) -129, (short) -1, (short) 0, (short) 128,
                    (short) 32767);
            case "char", "Character" -> of('\0', '\t', '\37', ' ', '/', '0', '9', '@', 'A', 'Z', '[', '`', 'a', 'b',
                    'z',
                    '\177', '\u00A0', '\u00AA', '\u00DF', '\u00E9', '\u00FF', '\u0130', '\u01C5', '\u0663', '\u2028',
                    '\uD83D', '\uDE00', '\uFF21', '\uFFFF');
            case "int", "Integer" -> of(Integer.MIN_VALUE, -1074, -129, -7, -1, 0, 1, 2, 3, 10, 16, 36, 37, 128, 46341,
                    0x12345678, Integer.MAX_VALUE);
            case "long", "Long" -> of(Long.MIN_VALUE, Long.MIN_VALUE + 1, -1L << 32, -2147483649L, -7L, -1L, 0L, 1L, 2L,
                    10L, 128L, 1L << 31, 3037000500L, 999999999999999999L, 1000000000000000000L, 0x123456789ABCDEF0L,
                    Long.MAX_VALUE);
            case "float", "Float" -> of(Float.NaN, Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY, -0f, 0f, -1f, 1f,
                    -0.5f, 0.49999997f, 2.5f, 0.1f, 8388609f, 1e7f, -3e9f, Float.MIN_VALUE, Float.MIN_NORMAL,
                    Float.MAX_VALUE);
            case "double", "Double" -> of(Double.NaN, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, -0d, 0d, -1d,
                    1d,
                    -0.5, 0.49999999999999994, 2.5, 0.001, 4503599627370497d, 2d, -1e23, Double.MIN_VALUE,
                    Double.MIN_NORMAL, Double.MAX_VALUE);
            case "size" -> of(-1, 0, 1, 2, 3, 6, 40);
            case "index" -> of(Integer.MIN_VALUE, -1, 0, 0, 1, 1, 2, 2, 3, 4, 6, (int) 'b', 0x1F600, Integer.MAX_VALUE);
            case "code point" -> of(-1, 0, 2, 9, 10, 16, 36, 37, (int) 'F', (int) 'z', 0xD800, 0xFFFF, 0x10000, 0x10400,
                    0x1D7D1, 0x10FFFF, 0x110000);
            case "String" -> of(null, "", "a", "b", "ab", "abcabc", "ABCabc", " \t a\u2003", "TRUE", "Stra\u00DFe",
                    "\u039F\u0394\u039F\u03A3 \u03A3", "\u0130\u0131", "a\uD83D\uDE00b", "\uDE00\uD83D", "\uD801\uDC00",
                    "\uD801\uDC28");
            case "numeral" -> of(null, "", " ", "-", "+", "0", "-0", "+7", "007", "z", "-Ff", "1 ", " 1", "1_0",
                    "\u0663",
                    "127", "128", "-129", "32768", "2147483647", "2147483648", "-2147483648", "-2147483649",
                    "4294967295",
                    "4294967296", "9223372036854775807", "9223372036854775808", "-9223372036854775808",
                    "-9223372036854775809", "18446744073709551615", "18446744073709551616", "99999999999999999999999",
                    "NaN", "-NaN", "nan", "+Infinity", "-Infinity", "inf", "Infinityd", ".", "1.", ".5", "1..2",
                    "1.2.3",
                    "1e", "1e+", "e1", "1E-2f", "2.5D", "1fd", "1e400", "-1e-400", "1e99999999999999999999",
                    "2.4703282292062328e-324",
                    "1.00000017881393421514957253748434595763683319091796875001", "0x1p3", "0X.8P+1d", "0x1", "0xp1",
                    "-0x0p0",
                    "0x1.000001p0", "0x1.000003p0", "0x1.00000000000008p0", "0x1.0000000000000800000001p0", "0x1p-1075",
                    "0x1.1p-1075", "0x1.8p-149", "0x1.fffffffffffff8p1023", "0x1p99999999999");
            case "StringBuilder" -> of(null, new StringBuilder(), new StringBuilder("ab"), new StringBuilder("abcabc"),
                    new StringBuilder("a\uD83D\uDE00\uDE00\uD83D"));
            case "CharSequence" -> of(null, "", "b", "abc", "a\uD83D\uDE00", new StringBuilder("ca"));
            case "CharSequence[]" -> of(null, new CharSequence[0],
                    new CharSequence[] {"a", null, new StringBuilder("b")});
            case "Object" -> of(null, "", "b", 1, 1L, (short) 1, (byte) 1, 'a', true, 0f, -0d, Double.NaN, Float.NaN);
            case "Throwable" -> of(null, new Error(), new Error("message"), new Error(new Error()));
            case "Class" -> of(null, Object.class, String.class, Comparable.class, int.class, void.class, int[][].class,
                    Object[].class, String[].class, Samples.class, Nested.class, Pair.class,
                    new Object() {}.getClass());
            case "boolean[]" -> of(null, new boolean[0], new boolean[] {true}, new boolean[] {true, false, true});
            case "byte[]" -> of(null, new byte[0], new byte[] {1}, new byte[] {1, -128, 127, 0},
                    new byte[] {-1, 0, 0, 1},
                    new byte[] {-16, -97, -104, -128, -61, -87}, new byte[] {-19, -96, -128, -32, -128, -30, -126});
            case "char[]" -> of(null, new char[0], new char[] {'a'}, new char[] {'a', '\uFFFF', '0', 'b'},
                    new char[] {'0', 'a', 'a', 'z'});
            case "short[]" -> of(null, new short[0], new short[] {1}, new short[] {128, -32768, 0, -1},
                    new short[] {-1, 0, 0, 128});
            case "int[]" -> of(null, new int[0], new int[] {1}, new int[] {1, Integer.MIN_VALUE, 0x1F600, 0},
                    new int[] {0, 1, 1, 2, 3, 0x1F600});
            case "long[]" -> of(null, new long[0], new long[] {1}, new long[] {1, Long.MAX_VALUE, Long.MIN_VALUE, 0},
                    new long[] {-1, 0, 0, 10});
            case "float[]" -> of(null, new float[0], new float[] {0f}, new float[] {-0f},
                    new float[] {Float.NaN, 0f, -0f, -1f}, new float[] {-1f, -0f, 0f, Float.NaN});
            case "double[]" -> of(null, new double[0], new double[] {0d}, new double[] {-0d},
                    new double[] {Double.NaN, 0d, -0d, -1d}, new double[] {-1d, -0d, 0d, Double.NaN});
            case "Object[]" -> of(null, new Object[0], new Object[] {null}, new String[] {"b", "", "c", "a"},
                    new Object[] {"", "a", "b", "b"}, new Integer[] {1, 0});
            default -> throw new IllegalArgumentException(name);
        };
    }

    enum Nested { ONLY }

    record Pair(int left, int right) {}

    private static Object[] of(Object... values) {
        return values;
    }
}
