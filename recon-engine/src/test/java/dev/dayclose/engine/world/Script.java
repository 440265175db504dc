package dev.dayclose.engine.world;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A quiet network with actions at chosen calls. Each action runs once, at the first matching call after the action before it. */
final class Script implements Network {
    private record Cue(Predicate<String> call, Runnable action) {}

    /** The calls so far, such as {@code intend} or {@code stage 2026-03-30}. */
    final List<String> calls = new ArrayList<>();

    private final World world;
    private final List<Cue> cues = new ArrayList<>();

    Script(World world) {
        this.world = world;
    }

    /** Before a call whose name begins with these words. */
    Script at(String call, Runnable action) {
        cues.add(new Cue(each -> (each + " ").startsWith(call + " "), action));
        return this;
    }

    /** Before the call with this number, counted from 0. */
    Script at(int number, Runnable action) {
        cues.add(new Cue(each -> calls.size() > number, action));
        return this;
    }

    Script after(String call, Runnable action) {
        at(call, () -> {});
        cues.add(new Cue(each -> true, action));
        return this;
    }

    @Override
    public void before(String call) {
        calls.add(call);
        if (!cues.isEmpty() && cues.get(0).call.test(call)) {
            cues.remove(0).action.run();
        }
        world.replicate();
    }

    boolean isPlayed() {
        return cues.isEmpty();
    }
}
