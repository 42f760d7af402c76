"""The formats of tokens that name their issuer.

A pattern's least length is that of the issuer's shortest real token, so a sample that was cut short
does not match. Only a pattern's last repeat is unlimited, which keeps a scan linear. Keys that are
meant to be published, such as Stripe's `pk_live_`, are not listed.
"""

# In a pattern, `@` is a letter or a digit, `#` is a hexadecimal digit, `%` is a character of
# URL-safe base64, and `&` is one of standard base64.
CLASSES = {"@": "[A-Za-z0-9]", "#": "[0-9a-fA-F]", "%": r"[\w-]", "&": "[A-Za-z0-9+/]"}
_UUID = "#{8}-#{4}-#{4}-#{4}-#{12}"

# Each row has the kind, the prefixes that the issuer uses, and a pattern for the rest.
PREFIXED = (
    # Source hosting, CI and package registries.
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", "@{36,}"),
    ("github-token", "github_pat_", r"\w{82,}"),
    (
        "gitlab-token",
        "glpat- glrt- glrtr- gldt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- "
        "glwt- GR1348941",
        r"%{20,}(?:\.\w{2}\.\w{9}|\.\w{9})?",
    ),
    ("gitlab-session", "_gitlab_session=", "@{32}"),
    ("atlassian-token", "ATATT3 ATCTT3", r"[\w=-]{100,}"),
    ("bitbucket-password", "ATBB", "@{24}#{8}"),
    ("sourcegraph-token", "sgp_", "(?:#{16}_|local_)?#{40}"),
    ("circleci-token", "CCIPAT_ CCIPRJ_", "@{22}_#{40}"),
    ("buildkite-token", "bkua_", "@{40,}"),
    ("harness-token", "pat. sat.", r"%{22}\.@{24}\.@{20}"),
    ("octopus-key", "API-", "[A-Z0-9]{26,32}"),
    ("sonar-token", "squ_ sqp_ sqa_", "@{40}"),
    ("npm-token", "npm_", "@{36}"),
    ("pypi-token", "pypi-AgE", "%{50,}"),
    ("rubygems-key", "rubygems_", "#{48}"),
    ("nuget-key", "oy2", "[a-z0-9]{43}"),
    ("crates-token", "cio", "@{32}"),
    ("clojars-token", "CLOJARS_", "@{60}"),
    ("docker-token", "dckr_pat_ dckr_oat_", "%{27,}"),
    ("artifactory-token", "AKCp", "@{69}"),
    ("artifactory-token", "cmVmdGtu", "@{56}"),
    # Clouds, hosting and databases.
    ("aws-access-key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}"),
    ("aws-bedrock-key", "ABSK bedrock-api-key-", "&{100,}={0,2}"),
    ("google-api-key", "AIza", "%{35}"),
    ("google-oauth-secret", "GOCSPX-", "%{28}"),
    ("google-oauth-token", "ya29.", r"[\w.-]{50,}"),
    ("alibaba-access-key", "LTAI", "@{20}"),
    ("tencent-access-key", "AKID", "@{32}"),
    ("yandex-key", "AQVN", "%{35,38}"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "#{64}"),
    ("cloudflare-key", "v1.0-", "#{24}-#{146}"),
    ("heroku-token", "HRKU-", f"(?:{_UUID}|%{{60,}})"),
    ("fly-token", "fo1_", "%{43}"),
    ("fly-token", "fm1a_ fm1r_ fm2_", "&{100,}={0,3}"),
    ("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", "@{36}"),
    ("render-key", "rnd_", "@{28}"),
    ("scalingo-token", "tk-us-", "%{48}"),
    ("openshift-token", "sha256~", "%{43}"),
    ("pulumi-token", "pul-", "#{40}"),
    ("infracost-key", "ico-", "@{32}"),
    ("tailscale-key", "tskey-", "[a-z]{3,8}-@{10,20}-@{20,}"),
    ("defined-networking-key", "dnkey-", "@{26}-@{52}"),
    ("supabase-token", "sbp_", "#{40}"),
    ("supabase-key", "sb_secret_", "%{31,}"),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w=.-]{31,63}[\w=-]"),
    ("neon-key", "napi_", "[a-z0-9]{64}"),
    ("databricks-token", "dapi", r"#{32}(?:-\d)?"),
    ("clickhouse-key", "4b1d", "@{38}"),
    ("prefect-key", "pnu_ pnb_", "@{36}"),
    # Secret stores and encryption.
    ("vault-token", "hvs. hvb. hvr.", "%{24,}"),
    ("doppler-token", "dp.pt. dp.ct. dp.sa. dp.st. dp.scim. dp.audit.", r"(?:%{2,35}\.)?@{40,44}"),
    ("1password-token", "ops_eyJ", r"[\w+/-]{200,}={0,3}"),
    ("1password-key", "A3-", "[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}"),
    ("age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    # Models.
    ("anthropic-key", "sk-ant-", r"[a-z]{3,8}\d\d-%{40,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", "%{40,}"),
    ("openai-key", "sk-", "@{48}"),
    ("openrouter-key", "sk-or-v1-", "#{64}"),
    ("groq-key", "gsk_", "@{52}"),
    ("xai-key", "xai-", "@{80}"),
    ("perplexity-key", "pplx-", "@{48}"),
    ("huggingface-token", "hf_ api_org_", "@{34}"),
    ("replicate-token", "r8_", "@{37}"),
    ("nvidia-key", "nvapi-", "%{64}"),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_", "#{32}_#{10}"),
    ("pinecone-key", "pcsk_", "@{5,6}_@{63}"),
    # Monitoring.
    ("grafana-token", "glsa_", "@{32}_#{8}"),
    ("grafana-token", "glc_ eyJrIjoi", "&{32,}={0,2}"),
    ("sentry-token", "sntryu_ sntrya_", "#{64}"),
    ("sentry-token", "sntrys_eyJ", r"[\w+/=]{60,}"),
    ("new-relic-key", "NRAK-", "@{27}"),
    ("new-relic-key", "NRII- NRIQ-", "%{32}"),
    ("dynatrace-token", "dt0c01. dt0s01. dt0s02. dt0s16.", r"@{8,24}\.@{64}"),
    ("posthog-key", "phx_", "@{43,}"),
    # Chat and mail.
    ("slack-token", "xoxb- xoxp- xoxa- xoxe- xoxr- xoxs- xoxo- xoxc-", r"(?:\d{1,14}-){1,4}@{24,}"),
    ("slack-token", "xoxp- xoxs- xoxo-", r"(?:\d{1,14}-){3}#{10,}"),
    ("slack-token", "xoxb-", r"\d{9,14}-@{19,}"),
    ("slack-token", "xoxe.xoxb- xoxe.xoxp-", r"\d-@{100,}"),
    ("slack-token", "xapp-", r"\d-@{9,13}-\d{10,14}-@{24,}"),
    ("slack-webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[\w/]{40,}"),
    (
        "discord-webhook",
        "discord.com/api/webhooks/ discordapp.com/api/webhooks/",
        r"\d{17,20}/%{60,}",
    ),
    (
        "teams-webhook",
        "webhook.office.com/webhookb2/",
        r"%{36}\x40%{36}/IncomingWebhook/@{32}/%{36}(?:/%{20,})?",
    ),
    ("twilio-key", "SK", "#{32}"),
    ("sendgrid-key", "SG.", r"%{22}\.%{43}"),
    ("brevo-key", "xkeysib- xsmtpsib-", "#{64}-@{16}"),
    ("mailgun-key", "key-", "#{32}"),
    ("resend-key", "re_", "@{8}_@{24}"),
    ("facebook-token", "EAA", "[A-Z]@{100,}"),
    # Payments and shops.
    ("stripe-key", "sk_live_ rk_live_", "@{24,}"),
    ("stripe-webhook-secret", "whsec_", "&{32,}={0,2}"),
    ("square-token", "sq0atp- sq0csp-", "%{22,}"),
    ("square-token", "EAAA", "%{60}"),
    ("flutterwave-key", "FLWSECK- FLWSECK_TEST-", "@{32}(?:-@{8,16})?-X"),
    ("flutterwave-key", "FLWSECK_TEST FLWSECK_TEST-", "@{12}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", "#{32}"),
    ("shippo-token", "shippo_live_ shippo_test_", "#{40}"),
    ("easypost-key", "EZAK EZTK", "@{54}"),
    ("duffel-token", "duffel_live_ duffel_test_", r"[\w=-]{43}"),
    # Other services.
    ("linear-key", "lin_api_ lin_oauth_", "@{40,}"),
    ("notion-token", "ntn_", "@{46}"),
    ("notion-token", "secret_", "@{43}"),
    ("airtable-token", "pat", r"@{14}\.#{64}"),
    ("hubspot-token", "pat-na1- pat-na2- pat-eu1-", _UUID),
    ("postman-key", "PMAK-", "#{24}-#{34}"),
    ("figma-token", "figd_", "%{40,}"),
    ("frameio-token", "fio-u-", r"[\w=-]{64}"),
    ("adobe-secret", "p8e-", "%{32}"),
    ("dropbox-token", "sl.", r"(?:u\.)?%{130,}"),
    ("contentful-token", "CFPAT-", "%{43,}"),
    ("readme-key", "rdme_", "@{70}"),
    ("typeform-token", "tfp_", r"\w{40,}"),
    ("mapbox-token", "sk.eyJ", r"%{40,200}\.%{22}"),
    ("authress-key", "sc_", r"@{5,30}\.@{4,6}\.acc[_-]%{10,40}\.[\w+/=-]{30,}"),
    ("settlemint-token", "sm_pat_ sm_aat_ sm_sat_", "@{16,}"),
    ("42-secret", "s-s4t2ud- s-s4t2af-", "#{64}"),
    ("jwt", "eyJ", r"@{10,2000}(?:[_-]@{1,2000}){0,3}\.eyJ%{10,12000}\.%{20,}"),
)

# These tokens have their issuer's mark in the middle or at the end. Each row has the kind, the
# mark, and patterns for what comes before it and after it.
MARKED = (
    ("azure-client-secret", "Q~", r"[\w.~-]{3}\d", r"[\w.~-]{31,34}"),
    ("azure-key", "JQQJ99", "@{52}", "@{26}"),
    ("terraform-token", ".atlasv1.", "@{14}", r"[\w=-]{60,}"),
    ("telegram-token", ":AA", r"\d{8,10}", "%{33}"),
    ("mailchimp-key", "-us", "#{32}", r"\d\d?"),
    ("maxmind-key", "_mmk", "@{6}_@{29}", ""),
)
