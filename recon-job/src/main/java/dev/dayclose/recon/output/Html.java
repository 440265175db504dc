package dev.dayclose.recon.output;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Markup in which text can only be text: the one way in for a string is {@link #text}, which escapes it. */
final class Html {
    static final Html NOTHING = new Html("");

    private final String markup;

    private Html(String markup) {
        this.markup = markup;
    }

    static Html text(Object value) {
        return new Html(Words.harmless(value.toString())
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;"));
    }

    static Html all(List<Html> parts) {
        return new Html(parts.stream().map(Html::toString).collect(joining()));
    }

    /** An element; the name may be followed by classes, as in {@code p.soft}. Children that are not Html are text. */
    static Html tag(String name, Object... children) {
        return element(name, Map.of(), children);
    }

    /** An element for each child. */
    static Html each(String name, Stream<?> children) {
        return all(children.map(child -> tag(name, child)).toList());
    }

    static Html element(String name, Map<String, Object> attributes, Object... children) {
        String[] parts = name.split("\\.", 2);
        Map<String, Object> all = new TreeMap<>(attributes);
        if (parts.length == 2) {
            all.put("class", parts[1].replace('.', ' '));
        }
        StringBuilder out = new StringBuilder("<" + parts[0]);
        all.forEach((key, value) -> out.append(" " + key + "=\"" + text(value) + "\""));
        out.append('>');
        for (Object child : children) {
            out.append(child instanceof Html ? child : text(child));
        }
        return new Html(out + "</" + parts[0] + ">");
    }

    @Override
    public String toString() {
        return markup;
    }
}
