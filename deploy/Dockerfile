# ./run package && docker build --file deploy/Dockerfile --tag pathseal:0.1.0 dist
FROM debian:12-slim

ADD pathseal-linux-x86_64.tar.gz /opt/
RUN install --directory --owner 65532 --group 65532 --mode 700 /var/lib/pathseal

# Both programs find the state folder, /var/lib/pathseal, by XDG_STATE_HOME.
ENV PATH=/opt/pathseal/bin:$PATH XDG_STATE_HOME=/var/lib
USER 65532:65532
VOLUME /var/lib/pathseal
EXPOSE 9790 9791
HEALTHCHECK CMD ["pathseal", "health"]
ENTRYPOINT ["pathseald"]
CMD ["--metrics-listen", "0.0.0.0:9790"]
