// Stands in for libvulkan.so.1, and has one of a device's calls go wrong.
//
// FAULT holds the call's name, the first time that it goes wrong, how many times it does, and the result that it then gives.
// LOADER, which is defined when this is compiled, is the path of the real library.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every call that can be chosen takes at most six arguments, each in a whole register.
typedef int (*Call)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);
typedef void *(*Lookup)(void *, const char *);

static Lookup of_instance, of_device;
static Call real;
static char chosen[64];
static int calls, first, count, result;

static int faulty(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f) {
    calls++;
    if (calls < first || calls >= first + count) {
        return real(a, b, c, d, e, f);
    }
    fputs("fault\n", stderr);
    // A result above 0 is only a warning, so the work is done.
    if (result > 0) {
        real(a, b, c, d, e, f);
    }
    return result;
}

static void *find_on_device(void *device, const char *name) {
    void *found = of_device(device, name);
    if (strcmp(name, chosen) != 0) {
        return found;
    }
    real = (Call)found;
    return (void *)faulty;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    if (!of_instance) {
        of_instance = (Lookup)dlsym(dlopen(LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr");
        sscanf(getenv("FAULT"), "%63s %d %d %d", chosen, &first, &count, &result);
    }
    void *found = of_instance(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) {
        return found;
    }
    of_device = (Lookup)found;
    return (void *)find_on_device;
}
