/** Mints Snowflake IDs in your own process, under grants from a snowmint service. */
module snowmint {
  exports snowmint;
}
