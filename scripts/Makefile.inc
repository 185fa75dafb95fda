EXTRA_DIST += \
	scripts/check-install scripts/common.sh scripts/demo scripts/demo-conclusion.jq scripts/fuzz \
	scripts/layers scripts/lint scripts/newest-libraries scripts/pythons scripts/stripped-redis \
	scripts/tally scripts/test scripts/test-in-chroot scripts/test-newest scripts/test-sanitized \
	.ci/run .clang-format .clang-tidy .flake8 \
	eslint.config.cjs package.json package-lock.json tsconfig.json
