/** Why a day has its outcome, as values. {@link dev.dayclose.engine.reason.Wording} alone turns them into words, and no code reads those words. */
@NullMarked
package dev.dayclose.engine.reason;

import org.jspecify.annotations.NullMarked;
