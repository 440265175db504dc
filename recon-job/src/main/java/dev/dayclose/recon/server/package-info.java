@NullMarked
package dev.dayclose.recon.server;

import org.jspecify.annotations.NullMarked;
