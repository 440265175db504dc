@NullMarked
package dev.dayclose.recon.ledger;

import org.jspecify.annotations.NullMarked;
