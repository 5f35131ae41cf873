/* Holds a lock until Enter is pressed, or the lock is lost. */
#include <inttypes.h>
#include <poll.h>
#include <raa/client.h>
#include <stdio.h>

static int fail(void) {
    fprintf(stderr, "orders: %s\n", raa_last_error());
    return 1;
}

int main(void) {
    raa_client* client;
    raa_hold* hold;
    raa_options options = {.label = "nightly"};
    struct pollfd awaited[2] = {{.fd = 0, .events = POLLIN}, {.events = POLLIN}};

    if (raa_open(NULL, NULL, &client) != RAA_OK) return fail();
    if (raa_lock(client, "orders", 5000, &options, &hold) != RAA_OK) return fail();
    if (raa_fd(hold, &awaited[1].fd) != RAA_OK) return fail();

    printf("holding with token %" PRId64 "; press Enter\n", raa_token(hold));
    fflush(stdout);
    poll(awaited, 2, -1); /* until Enter, or until the lock is lost */

    raa_result result = raa_unlock(hold);
    raa_close(client);
    return result == RAA_OK ? 0 : fail();
}
