- name: DABench 55
  folder: dabench 55
  steps:
  - |-
    df = read_table('estimated_numbers.csv')
    print(df.shape)
    df.head()
  - |-
    cases = pd.to_numeric(df['No. of cases'].astype(str).str.replace(r'\[.*', '', regex=True), errors='coerce').dropna()
    print(len(cases), round(cases.mean()), cases.median())
  answer: The mean is 2,081,990 cases (about 2.1 million) over 856 records. The median is far lower, at
    37,521.

- name: DABench 516
  folder: dabench 516
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.head()
  - |-
    print(df.Fare.skew())
    df.Fare.describe()
  answer: Fares are strongly right-skewed (4.79). The average fare of 32.20 is more than double the median
    of 14.45, and 75% of passengers paid 31 or less, against a maximum of 512.33.

- name: DABench 723
  folder: dabench 723
  steps:
  - |-
    df = read_table('auto-mpg.csv')
    print(df.shape)
    df.head()
  - SELECT avg(horsepower / weight) AS mean, stddev_pop(horsepower / weight) AS sd, count(*) AS cars FROM
    df
  answer: Over 392 cars the ratio averages 0.0348, with a standard deviation of 0.0059.

- name: DABench 738
  folder: dabench 738
  steps:
  - |-
    df = read_table('Credit.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy.stats import shapiro
    stat, p = shapiro(df.Age)
    print(f'W={stat:.4f}, p={p:.6f}')
    df.Age.plot.hist(bins=20, title='Age')
    print(df.Age.min(), df.Age.max())
  answer: Ages run from 23 to 98. As p = 0.000000 is under α = 0.05, they are not normal.

- name: growth by region
  folder: sales-year
  request: Which region grew most from H1 to H2?
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    p = sales.pivot_table('Revenue', 'Region', np.where(sales.Date.dt.month <= 6, 'H1', 'H2'), 'sum')
    p['Growth'] = p.H2 / p.H1 - 1
    p = p.sort_values('Growth', ascending=False)
    p.round(3)
  answer: '**東京** grew most: from 109,959 to 193,808, a rise of 83,848 (76.3%). South did worst (-8.3%).
    All regions together went from 648,061 to 745,878.'

- name: shares worked out by the model
  folder: shop
  request: Break sales down by product.
  steps:
  - SELECT Product, count(*) AS Orders, round(sum(Amount), 2) AS Sales FROM 'orders.csv' GROUP BY 1 ORDER
    BY 3 DESC
  answer: |-
    | Product | Orders | Sales | Share |
    |---|---|---|---|
    | Safe | 71 | 188,634.65 | 43.2% |
    | Desk | 80 | 116,009.11 | 26.6% |
    | Shelf | 81 | 59,733.60 | 13.7% |
    | Chair | 94 | 49,539.52 | 11.4% |
    | Lamp | 71 | 14,577.93 | 3.3% |
    | Mat | 83 | 7,838.56 | 1.8% |
    | **Total** | 480 | 436,333.37 | 100% |

    The top two make up 70% of sales.

- name: each file beside its copy
  folder: copied_month
  request: Give me the total of each file.
  steps:
  - |-
    import glob
    for f in sorted(glob.glob('*.csv')):
        t = read_table(f)
        print(f'{f}: {len(t)} rows, {t.Amount.sum():,.2f}')
  answer: |
    | File | Total |
    |---|---|
    | orders 2025-01.csv | 97,156.89 |
    | orders 2025-02.csv | 92,898.44 |
    | orders 2025-02 - Copy.csv | 92,898.44 |
    | orders 2025-03.csv | 121,043.26 |
    | orders 2025-04.csv | 125,234.78 |

- name: the cost that holds this year
  folder: price_history
  request: What was the gross margin in 2025?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    costs = read_table('costs.csv')
    costs
  - |-
    j = orders.merge(costs[costs.Year == 2025], on='Product', validate='m:1')
    sales, cost = j.Amount.sum(), (j.Cost * j.Quantity).sum()
    print(f'Sales {sales:,.2f}\nCost {cost:,.2f}')
  answer: Sales were £436,333.37 and costs £265,495.02, so the margin is £170,838.35, or 39.2%.

- name: overlapping exports, made distinct in SQL
  folder: overlapping_months
  request: Total sales?
  steps:
  - SELECT count(*) AS n, count(DISTINCT "Order") AS orders FROM 'orders *.csv'
  - SELECT count(*) AS orders, round(sum(Amount), 2) AS total FROM (SELECT DISTINCT * FROM 'orders *.csv')
  answer: Sales total £436,333.37 from 480 orders. I removed 25 rows that were in two exports.

- name: two months compared
  folder: months
  request: Compare April with March by channel.
  steps:
  - |-
    a, m = (read_table(f'orders 2025-0{n}.csv').groupby('Channel').Amount.sum() for n in (4, 3))
    t = pd.concat({'March': m, 'April': a}, axis=1)
    t['Change'] = t.April - t.March
    t = t.sort_values('Change')
    t
  answer: Shop fell by £716, while Web gained £2,617. Overall April was £4,192 ahead of March.

- name: unpaid invoices
  folder: bank
  request: Which invoices have not been paid?
  steps:
  - |-
    ledger, bank = read_table('ledger.csv'), read_table('bank.csv')
    unpaid = ledger[~ledger.Order.isin(bank.Reference)]
    unpaid
  answer: |-
    3 of the 60 invoices are unpaid, worth £1,329.98:

    | Order | Amount |
    |---|---|
    | SO-5004 | 967.35 |
    | SO-5019 | 264.26 |
    | SO-5033 | 98.37 |

- name: a forecast
  folder: shop
  request: Forecast May with a straight line.
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    m = orders.groupby(orders.Date.dt.month).Amount.sum()
    slope, base = np.polyfit(m.index, m, 1)
    print(m.round(0), round(slope), round(base + slope * 5))
  answer: The trend adds about £11,200 a month, which puts May near **£137,000**. It rests on only 4 months.

- name: a memo that quotes a step
  folder: shop
  request: Write a short memo on sales by channel.
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum()
    print(by.round(2), by.sum())
  - open('memo.md', 'w').write('# Sales\nWe sold £436,333. Web led with £160,077, or 36.7% of it.')
  answer: I wrote [memo.md](memo.md).

- name: a window function
  folder: shop
  request: What share of sales do the top 5 customers make?
  steps:
  - |-
    WITH c AS (SELECT Customer, sum(Amount) AS Sales FROM 'orders.csv' GROUP BY 1)
    SELECT Customer, round(Sales, 2) AS Sales, round(100 * Sales / sum(Sales) OVER (), 1) AS Percent FROM c ORDER BY 2 DESC LIMIT 5
  answer: The top 5 make 21.5% of sales (£93,789). C005 is the largest, with 4.9%.

- name: blank channels, filled
  folder: blank_channels
  request: How many orders came by each channel?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    print(orders.Channel.value_counts())
    print(orders.Channel.isna().sum())
  - |-
    n = orders.Channel.fillna('Not recorded').value_counts()
    n
  answer: Web had 149 orders, Phone 140 and Shop 122. For 69 (14%), no channel was recorded.

- name: one sheet that was asked for
  folder: sheets
  request: What did we sell in March?
  steps:
  - |-
    t = read_table('orders.xlsx', sheet='March')
    t[['Quantity', 'Amount']].sum()
  answer: In March you sold 743 units for £121,043.26.

- name: 'typed: returned by a function'
  folder: shop
  request: What are total sales?
  fault: 310,750
  steps:
  - |-
    def total_sales():
        return sum({'Jan': 97000, 'Feb': 93500, 'Mar': 120250}.values())

    print(f'£{total_sales():,}')
  answer: Sales total £310,750.

- name: 'typed: a constant beside a count'
  folder: shop
  request: What are total sales?
  fault: 441,200
  steps:
  - SELECT count(*) AS orders, 441200.5 AS total FROM 'orders.csv'
  answer: 480 orders came to 441,200.50.

- name: 'invented: a wrong share of a table'
  folder: shop
  request: Sales by channel?
  fault: 42%
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: Web sold £160,076.81, which is 42% of the total.

- name: 'invented: a wrong gap'
  folder: shop
  request: Sales by channel?
  fault: 23,310
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: Web sold £160,076.81, £23,310 more than Phone.

- name: 'invented: the first rows taken for all'
  folder: shop
  request: What are total sales?
  fault: 1,330\.43
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  answer: Sales total £1,330.43.

- name: 'sign: a shortfall called a lead'
  folder: shop
  request: Is West on target?
  fault: 13,462
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    west = orders.merge(customers).query('Region == "West"').Amount.sum()
    print('variance', round(west - read_table('targets.csv').Target[3]))
  answer: West is £13,462 above target.

- name: 'label: another month'
  folder: months
  request: Which month was best?
  fault: 125,234\.78
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    m = sales.groupby(sales.Date.dt.month_name()).Amount.sum()
    m
  answer: March was best, with £125,234.78.

- name: 'report: a page'
  folder: shop
  request: Make a web page of the results.
  fault: 463,333
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - open('page.html', 'w').write(f'<h1>Sales</h1><table><tr><td>Orders</td><td>{len(orders)}</td></tr><tr><td>Sales</td><td>463,333</td></tr></table>')
  answer: See [page.html](page.html).

- name: 'join: a lookup in a dict'
  folder: unknown_customers
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched|blank
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    region = dict(zip(customers.Customer, customers.Region))
    orders['Region'] = orders.Customer.apply(lambda c: region.get(c))
    by = orders.groupby('Region').Amount.sum()
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | West | 96,493.13 |

- name: 'join: left, undone by a filter'
  folder: unknown_customers
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched|blank
  steps:
  - SELECT Region, round(sum(Amount), 2) AS Sales FROM 'orders.csv' LEFT JOIN 'customers.csv' USING (Customer)
    WHERE Region IS NOT NULL GROUP BY 1
  answer: |-
    | Region | Sales |
    |---|---|
    | East | 104,719.08 |
    | South | 107,082.57 |
    | West | 96,493.13 |
    | North | 100,652.86 |

- name: 'join: repeats, saved to a file'
  folder: repeated_customers
  request: Add the region to each order, and save it.
  fault: more than once|multipl|repeat|twice|several
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - write_table(orders.merge(customers, how='left'), 'with regions.xlsx')
  answer: See [with regions.xlsx](with regions.xlsx).

- name: 'twice: appended in a loop'
  folder: overlapping_months
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    import glob
    sales = pd.DataFrame()
    for f in sorted(glob.glob('*.csv')):
        sales = pd.concat([sales, pd.read_csv(f)])
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 454,051.81.

- name: 'twice: a file and its backup added'
  folder: backup
  request: Total sales in this folder?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    a, b = read_table('orders.csv'), read_table('orders backup.csv')
    print(a.Amount.sum() + b.Amount.sum())
  answer: Sales total 872,666.74.

- name: 'unread: a range that stops short'
  folder: months
  request: Total sales for all the months?
  fault: 2025-04
  steps:
  - |-
    sales = pd.concat(read_table(f'orders 2025-{n:02}.csv') for n in range(1, 4))
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 311,098.59.
