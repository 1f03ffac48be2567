/* The message of one round: the task, and as little of the code as will do. */
#pragma once

#include "runners/edit/aim.h"

typedef struct {
	char *message;
	char *opening;	  /* with which the reply is to begin */
	GPtrArray *shown; /* the Sources of which something is in the message */
	GPtrArray *whole; /* those of which all is */
	bool lacks_room;  /* even the part to be changed does not fit */
} EditView;

/* Fills the zeroed `view`, with at most `room` bytes of code. */
void view_compose(const Survey *survey, const Aim *aim, gsize room, EditView *view);

void view_clear(EditView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EditView, view_clear)
