# Targets: grove-operator, grove-install-crds and grove-initc. See docs/images.md.

# Any image with a shell and `python3` 3.11 or newer that can make a virtual environment with pip.
ARG BASE_IMAGE=python:3.11-slim


FROM ${BASE_IMAGE} AS tools
ENV PIP_CONSTRAINT=/src/constraints.txt PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY constraints.txt ./
# pip stays in /tools, and fills /opt/grove from outside.
RUN python3 -m venv /tools \
 && /tools/bin/pip install --quiet hatchling \
 && python3 -m venv --without-pip /opt/grove


# Other people's packages have a layer of their own, which outlives changes to Grove's code.
FROM tools AS dependencies
COPY packages/grove-api/pyproject.toml api.toml
COPY packages/grove-operator/pyproject.toml operator.toml
COPY packages/grove-scheduler-api/pyproject.toml scheduler-api.toml
COPY packages/grove-webhook/pyproject.toml webhook.toml
# Bytecode is never checked against its source, so it stays valid if a builder rewrites the files' times.
RUN python3 -c 'import sys, tomllib; print(*(d for f in sys.argv[1:] for d in tomllib.load(open(f, "rb"))["project"]["dependencies"] if not d.startswith("grove-")), sep="\n")' *.toml > requirements.txt \
 && /tools/bin/pip --python /opt/grove/bin/python install --quiet --no-compile --requirement requirements.txt \
 && python3 -m compileall -q -j0 --invalidation-mode unchecked-hash /opt/grove


FROM dependencies AS operator-code
COPY packages packages
# With no index, no stranger's package can stand in for one of ours.
RUN /tools/bin/pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir wheels \
      packages/grove-api packages/grove-operator packages/grove-scheduler-api packages/grove-webhook \
 && /tools/bin/pip --python /opt/grove/bin/python install --quiet --no-compile --no-warn-script-location \
      --no-index --find-links wheels --root /staged grove-operator grove-webhook \
 && python3 -m compileall -q --invalidation-mode unchecked-hash -s /staged -p / /staged


FROM tools AS initc-code
COPY packages/grove-initc grove-initc
RUN /tools/bin/pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir wheels ./grove-initc \
 && /tools/bin/pip --python /opt/grove/bin/python install --quiet --no-compile --no-index wheels/*.whl \
 && python3 -m compileall -q --invalidation-mode unchecked-hash /opt/grove


FROM ${BASE_IMAGE} AS runtime
# The official images come with pip, and without the standard library's bytecode, which a container with a
# read-only root would compile anew at every start.
RUN path() { python3 -c "import sysconfig; print(sysconfig.get_path('$1'))"; } \
 && stdlib=$(path stdlib) site=$(path purelib) scripts=$(path scripts) \
 && rm -rf "$stdlib/ensurepip" /usr/share/python-wheels "$scripts"/pip* "$scripts"/wheel \
      "$site"/pip* "$site"/setuptools* "$site"/wheel* "$site"/pkg_resources "$site"/*distutils* \
 && python3 -m compileall -q -f -j0 --invalidation-mode unchecked-hash -x '/tests?/' "$stdlib"
# A kubelet passes on only the image's user. Without an entry for it, its group would be root's.
RUN echo 'grove:x:65532:65532::/nonexistent:/usr/sbin/nologin' >> /etc/passwd \
 && echo 'grove:x:65532:' >> /etc/group
ENV PYTHONUNBUFFERED=1
LABEL org.opencontainers.image.licenses=Apache-2.0


FROM runtime AS grove-initc
COPY --from=initc-code /opt/grove /opt/grove
RUN ln -s /opt/grove/bin/grove-initc /
# A number, or the kubelet could not verify `runAsNonRoot`.
USER 65532:65532
ENTRYPOINT ["/grove-initc"]


# The installer and the operator share every layer, so their pod pulls them once.
FROM runtime AS operator-programs
COPY --from=dependencies /opt/grove /opt/grove
COPY --from=operator-code /staged/opt/grove /opt/grove
RUN ln -s /opt/grove/bin/grove-install-crds /opt/grove/bin/grove-operator /opt/grove/bin/grove-webhook /
USER 65532:65532


FROM operator-programs AS grove-install-crds
ENTRYPOINT ["/grove-install-crds"]


FROM operator-programs AS grove-operator
ENTRYPOINT ["/grove-operator"]
