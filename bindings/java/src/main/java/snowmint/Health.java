package snowmint;

import java.time.Duration;

/**
 * A client's state at one moment.
 *
 * @param ready whether IDs can be minted now
 * @param node the node, which can change. It is null if the client is closed or suspended.
 * @param grantLeft how long minting can go on if the service stops answering now
 * @param lead how far the time in the IDs is ahead of the clock
 * @param lastError why the grant is not being renewed, or null if it is
 */
public record Health(
    boolean ready, Long node, Duration grantLeft, Duration lead, String lastError) {}
