// requires libjsoup-java: jsoup.jar
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.safety.Cleaner;
import org.jsoup.safety.Safelist;

/** jsoup parsing untidy generated HTML, querying it with CSS selectors, sanitizing and printing it. */
public final class JsoupPages implements Workload {
    private static final int PAGES = 9;
    private static final String[] QUERIES = {
        "div.post > h2", "a[href*=ka]", "table tr:nth-child(odd) td", "p:contains(ro) b", "ul li:not(.hot)",
    };

    private final String[] pages = new String[PAGES];
    private final Cleaner cleaner = new Cleaner(Safelist.relaxed());

    JsoupPages() {
        Rng rng = new Rng(115);
        for (int i = 0; i < pages.length; i++) pages[i] = page(rng);
    }

    private static String page(Rng rng) {
        StringBuilder html = new StringBuilder("<!doctype html><title>" + rng.nextWord() + "</title>");
        for (int post = 0; post < 40; post++) {
            html.append("<div class='post' id=p" + post + "><h2>" + rng.nextWord() + "</h2>");
            for (int n = 2 + rng.nextInt(4); n > 0; n--) {
                String word = rng.nextWord();
                String text = String.join(" ", rng.nextWords(3 + rng.nextInt(15)));
                html.append(switch (rng.nextInt(6)) {
                    case 0 -> "<ul><li class=hot>" + word + "<li>" + text + "</ul>";
                    case 1 -> "<table><tr><td>" + word + "<td>" + n + "<tr><td colspan=2>" + text + "</table>";
                    case 2 -> "<p><a href=\"https://example.org/" + word + "\" onclick='go()'>" + text + "</a>";
                    case 3 -> "<!-- " + word + " --><script>var " + word + " = 1 < 2;</script>";
                    default -> "<p>" + text + " &amp; <b>" + word + " <i>&eacute;</b> " + word + "</i>";
                });
            }
            html.append("</div>\n");
        }
        return html.toString();
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (String page : pages) {
            Document document = Jsoup.parse(page);
            for (String query : QUERIES) {
                for (Element element : document.select(query)) sum = Harness.mix(sum, element.text().hashCode());
            }
            sum = Harness.mix(sum, cleaner.clean(document).outerHtml().hashCode());
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new JsoupPages(), args);
    }
}
