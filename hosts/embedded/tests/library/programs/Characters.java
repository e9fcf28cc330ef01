/** Character properties agree with the JDK's across Unicode, and text is printed as UTF-8. */
public class Characters {
    public static void main(String[] args) {
        long digest = 0;
        for (int c = 0; c <= Character.MAX_CODE_POINT; c += c < 0x2200 ? 1 : c < 0x20000 ? 13 : 4099) {
            String text = Character.toString(c);
            int[] properties = {
                Character.getType(c), Character.digit(c, 36), Character.toUpperCase(c), Character.toLowerCase(c),
                Character.getNumericValue(c), Boolean.hashCode(Character.isAlphabetic(c)),
                Boolean.hashCode(Character.isLetter(c)), Boolean.hashCode(Character.isDigit(c)),
                Boolean.hashCode(Character.isUpperCase(c)), Boolean.hashCode(Character.isLowerCase(c)),
                Boolean.hashCode(Character.isWhitespace(c)), text.toUpperCase().hashCode(),
                text.toLowerCase().hashCode(), new String(text.getBytes()).hashCode(),
            };
            digest = digest * 1000003 + java.util.Arrays.hashCode(properties);
            if (c % 128 == 127) {
                System.out.println(Integer.toHexString(c) + " " + digest);
            }
        }
        System.out.println(digest + " " + "apple".compareToIgnoreCase("APRICOT") + " "
                + "\u00C9".compareToIgnoreCase("_"));
        System.out.println("\u00E9 \u20AC \uD83D\uDE00 \uD83D \uDE00 \uD83D");
        System.out.print('\uD83D');
        System.out.print('\uDE00');
        System.out.println(new char[] {'o', 'k'});
        System.out.append("abc", 1, 2).append(null).append('!').println((String) null);
        System.out.println("long line ".repeat(2000));
        System.err.print("an unfinished line, ");
        System.out.print("and another");
    }
}
