KCHECK := $(shell pkg-config --variable=kcheck kcheck)
LIBDIR := $(shell pkg-config --variable=libdir kcheck)

check: checked/smooth checked/smooth.cl
	cd checked && KCHECK_STOP_ON_ERROR=1 ./smooth

checked/%.cl: %.cl | checked
	$(KCHECK) instrument $< -o $@ --depfile $@.d

# libkcheck has to come ahead of libOpenCL.
checked/smooth: smooth.c | checked
	$(CC) -g $< -o $@ $(shell pkg-config --libs kcheck OpenCL) -Wl,-rpath,$(LIBDIR)

checked:
	mkdir $@

.DELETE_ON_ERROR:
.PHONY: check
-include checked/*.d
