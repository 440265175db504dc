/** The SQL of an update in place: which stored rows get which new values, and the mutations that put them there. Running it is left to the adapters. */
@NullMarked
package dev.dayclose.recon.update;

import org.jspecify.annotations.NullMarked;
