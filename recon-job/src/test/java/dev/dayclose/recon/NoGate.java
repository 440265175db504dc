package dev.dayclose.recon;

import dev.dayclose.recon.parts.Fingerprint;
import dev.dayclose.recon.parts.Gate;
import dev.dayclose.recon.parts.Scope;
import dev.dayclose.recon.parts.Snapshot;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.site.Site;
import java.util.List;
import java.util.function.BiPredicate;

/** The protocol with its gate taken out: it still waits for the replicas, but notices no change. */
final class NoGate extends Gate {
    NoGate(Site site) {
        super(
                site.replicas(),
                site.target().written(),
                site.target().access().limits().replicaTimeout());
    }

    @Override
    protected void require(Snapshot before, Snapshot now, Scope scope, BiPredicate<Fingerprint, Fingerprint> same) {}

    @Override
    public String changed(Node node, Snapshot snapshot, List<Scope> scopes) {
        return "0";
    }
}
