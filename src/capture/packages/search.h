/* The search for the packages of some files, which each package manager takes its turn at. */
#pragma once

#include "base/buffer.h"
#include "capture/surroundings/viewpoint.h"

struct package_search {
    struct viewpoint *view;
    string_list wanted; /* each a frame_package_path() whose package is not known yet */
    size_t budget;      /* bytes that may still be read: a dying process waits for this */
};

/* These take the process's paths, and give nothing once the budget is spent. */
bool search_read(struct package_search *search, const char *path, struct buffer *into);
string_list search_list(struct package_search *search, const char *folder);

/* Adds a package to the report, and takes its path off the wanted. Its texts are copied. */
void search_found(struct package_search *search, size_t index, struct package package);

void search_python_records(struct package_search *search);
void search_conda_records(struct package_search *search);
void search_dpkg_records(struct package_search *search);
void search_jars(struct package_search *search);
