package dev.dayclose.recon.cli;

/** The form of results on standard output. */
enum Format {
    TABLE,
    JSON
}
